"""A made-up survey experiment with an open question, whose true effects are known."""

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    import pandas as pd

# A remark on a theme is one of its beginnings, followed by one of its endings.
THEMES = {
    "traffic": (
        "more cars will mean|the narrow roads will see|the main junction already has|rush hour brings"
        "|extra traffic will cause|commuters and lorries will add|drivers in town will face",
        "worse traffic jams|queues of cars on every road|congestion and no parking"
        "|dangerous traffic for cyclists|gridlock at the roundabout|speeding cars near the bypass",
    ),
    "prices": (
        "house prices will stay|rents in town are|the new flats will be|a mortgage here is"
        "|developers keep prices|a deposit on a house is|the so-called affordable flats are",
        "too expensive for young buyers|far above local wages|too high for first-time buyers"
        "|unaffordable on an ordinary income|more expensive than renters can pay|priced for rich landlords",
    ),
    "nature": (
        "we will lose|the bulldozers will destroy|concrete will cover|building on green land ruins"
        "|nobody is protecting|the developers will clear|the countryside needs",
        "the meadow and its wildlife|old trees and hedges|green fields by the river"
        "|the woods where birds nest|habitat for bats and other wildlife|the last green space and its trees",
    ),
    "services": (
        "the local school has|our doctors have|the health centre has|the hospital and the dentist have"
        "|public services have|the primary school and nursery have|the doctors at the surgery have",
        "no places for more children|long waiting lists already|no appointments for new patients"
        "|too few teachers and nurses|no staff for extra families|waiting lists and overworked staff",
    ),
}
OPENINGS = ["", "", "", "I think ", "honestly ", "I worry that ", "my concern is that "]
# The expected shares of the themes, by tenure and treatment.
SHARES = {
    ("owner", "control"): [0.25, 0.15, 0.35, 0.25],
    ("owner", "leaflet"): [0.45, 0.10, 0.25, 0.20],
    ("renter", "control"): [0.15, 0.45, 0.15, 0.25],
    ("renter", "leaflet"): [0.15, 0.45, 0.15, 0.25],
}
OWNERS_IN_SAMPLE, OWNERS_IN_TOWN = 0.6, 0.5


def simulated_survey(respondents: int = 1200, seed: int = 0) -> "pd.DataFrame":
    """Simulated answers to "What worries you about the plan for new homes?" No person wrote them.

    Half of the respondents were first shown a leaflet. It raises the share of traffic in an answer by 0.2
    among those who own their home, and changes nothing among renters. Owners are half of the town, so the
    effect in the town is 0.1.

    Parameters
    ----------
    respondents
        How many rows to make.
    seed
        The seed of all randomness.

    Returns
    -------
    pandas.DataFrame
        The columns `id`, `answer`, `treatment` (control or leaflet), `tenure` (owner or renter), `age`, and
        `weight`, which makes up for the sample's excess of owners.
    """
    import pandas as pd

    rng = np.random.default_rng(seed)
    owns = rng.random(respondents) < OWNERS_IN_SAMPLE
    tenure, treatment = np.where(owns, "owner", "renter"), rng.choice(["control", "leaflet"], respondents)
    weight = np.where(owns, OWNERS_IN_TOWN / OWNERS_IN_SAMPLE, (1 - OWNERS_IN_TOWN) / (1 - OWNERS_IN_SAMPLE))
    return pd.DataFrame(
        {
            "id": [f"r{number}" for number in range(1, respondents + 1)],
            "answer": [_answer(SHARES[group], rng) for group in zip(tenure, treatment, strict=True)],
            "treatment": treatment,
            "tenure": tenure,
            "age": rng.integers(18, 85, respondents),
            "weight": weight.round(3),
        }
    )


def _answer(expected_shares: list[float], rng: np.random.Generator) -> str:
    remarks = []
    for theme in rng.choice(list(THEMES), rng.integers(1, 5), p=rng.dirichlet(expected_shares)):
        remark = rng.choice(OPENINGS) + " ".join(rng.choice(half.split("|")) for half in THEMES[theme])
        remarks.append(f"{remark[0].upper()}{remark[1:]}.")
    return " ".join(remarks)
