description: Every 25th frame of a set of clips, as a picture
source:
  type: video
  paths: [../samples/video]
  every: 25
stages:
  frames: {type: write, format: png}
