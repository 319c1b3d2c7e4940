description: The levels of gray in a set of clips, for all of them and for each
source:
  type: video
  paths: [../samples/video]
stages:
  histogram: {type: histogram}
