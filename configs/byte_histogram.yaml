description: How often each byte value occurs, with the mean and the entropy
source:
  type: bytes
  paths: [../samples/text]
stages:
  histogram: {type: histogram}
