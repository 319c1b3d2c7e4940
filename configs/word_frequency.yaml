description: The most common words
source:
  type: text
  paths: [../samples/text]
stages:
  words: {type: word_frequency}
