description: The leading eigenvectors of a set of clips, learnt one frame after another
source:
  type: video
  paths: [../samples/video]
stages:
  small: {type: resize, width: 160, height: 90}
  pca: {type: ipca, method: ccipca, components: 16, center: false}
