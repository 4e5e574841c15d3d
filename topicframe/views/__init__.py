"""Tables, plots, the methods paragraph and the report: presentation only. `analysis` has the numbers."""
