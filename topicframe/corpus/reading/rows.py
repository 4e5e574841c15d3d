from topicframe.reading.rows import read_rows as read_rows
