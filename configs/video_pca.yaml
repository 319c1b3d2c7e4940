description: The main ways in which the frames of a set of clips differ
source:
  type: video
  paths: [../samples/video]
stages:
  small: {type: resize, width: 160, height: 90}
  pca: {type: ipca, components: 16}
