"""Programs for those who work on topicframe."""
