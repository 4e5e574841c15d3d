"""Files, frames and matrices as a Corpus, and the names that the author of a reader may use."""

from topicframe.base.options import as_list
from topicframe.base.text_files import MAX_LINE, TextFile, UnreadableFile
from topicframe.corpus.columns import NO_NUMBER
from topicframe.corpus.spellings import label_key, name_key
from topicframe.corpus.stored import BUNDLE
from topicframe.corpus.text.markup import shown_text
from topicframe.corpus.text.stoplists import stop_list
from topicframe.corpus.text.words import word_count
from topicframe.reading.corpora import read, read_vocabulary
from topicframe.reading.guesses import PROSE_WORDS, TEXT_NAMES
from topicframe.reading.options import ReadOptions, is_none, vocabulary_beside
from topicframe.reading.records import (
    SAMPLE_ROWS,
    Block,
    Numbered,
    Record,
    Records,
    Row,
    as_integer,
    column_names,
    filled,
    frame_records,
    is_filled,
    spelt_moments,
)
from topicframe.reading.safety_net import LABEL
from topicframe.reading.source import Source

__all__ = [
    "BUNDLE", "LABEL", "MAX_LINE", "NO_NUMBER", "PROSE_WORDS", "SAMPLE_ROWS", "TEXT_NAMES", "Block",
    "Numbered", "ReadOptions", "Record", "Records", "Row", "Source", "TextFile", "UnreadableFile",
    "as_integer", "as_list", "column_names", "filled", "frame_records", "is_filled", "is_none", "label_key",
    "name_key", "read", "read_vocabulary", "shown_text", "spelt_moments", "stop_list", "vocabulary_beside",
    "word_count",
]  # fmt: skip
