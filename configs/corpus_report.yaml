description: The size of a corpus, the lengths of its documents, and its most common words
source:
  type: jsonl
  paths: [../samples/corpus]
stages:
  counts: {type: word_count}
  documents: {type: document_stats}
  words: {type: word_frequency, lowercase: true, strip_punctuation: true}
