description: The first frame of every new shot
source:
  type: video
  paths: [../samples/video]
stages:
  cuts: {type: scene_cuts}
