import click

from topicframe.cli.shared import json_flag, print_rows
from topicframe.contracts.registry import plugins
from topicframe.errors import PluginError


@click.command("plugins")
@json_flag
def command(as_json: bool) -> None:
    """List the installed models, methods, evaluators, prior estimators, starts and readers."""
    registry = plugins()
    served = {model.name: registry.methods(model) for model in registry.records("model")}
    order = ["model", "method", "evaluator", "estimator", "start", "reader"]
    rows = [
        {
            "kind": entry.kind,
            "name": entry.record.name,
            "models": [name for name, methods in served.items() if entry.record in methods],
            "plugin": entry.owner,
            "summary": entry.summary,
        }
        for entry in sorted(registry.entries, key=lambda entry: order.index(entry.kind))
    ]
    rows += [
        {"kind": "failed", "name": "", "models": [], "plugin": owner, "summary": reason}
        for owner, reason in registry.failures.items()
    ]
    print_rows(rows, as_json)
    if clashes := registry.clashes():
        raise PluginError(" ".join(clashes))
