"""Keywords: from the user's lists to the words that they match, and the documents that they point to."""
