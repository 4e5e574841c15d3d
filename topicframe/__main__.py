from topicframe.cli import main

main(prog_name="topicframe")
