"""The topics of new documents, with the fitted topics held fixed."""
