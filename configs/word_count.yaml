description: Lines, words, characters and bytes, in total and for each file
source:
  type: text
  paths: [../samples/text]
stages:
  counts: {type: word_count}
