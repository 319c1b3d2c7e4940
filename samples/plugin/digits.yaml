description: How much of a corpus is digits
plugins: [build/libbyte_share.so]
source:
  type: text
  paths: [../text]
stages:
  digits: {type: byte_share}
  counts: {type: word_count}
