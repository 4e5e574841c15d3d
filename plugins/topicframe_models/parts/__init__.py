"""The parts that the built-in models are made of."""
