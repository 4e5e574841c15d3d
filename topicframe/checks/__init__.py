"""Whether a method finds its model's posterior: `crosscheck`, and all that `topicframe.testing` offers."""
