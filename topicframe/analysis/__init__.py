"""The numbers that are worked out from a run: effects, prevalence, stability and convergence."""
