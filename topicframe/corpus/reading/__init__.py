from topicframe.reading import read as read
