from topicframe.reading.options import ReadOptions as ReadOptions
