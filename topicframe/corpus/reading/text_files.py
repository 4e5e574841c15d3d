from topicframe.base.text_files import TextFile as TextFile
