description: The levels of gray in a set of images, for all of them and for each
source:
  type: images
  paths: [../samples/images]
stages:
  histogram: {type: histogram}
