# Label -> a regular expression on the English question (case and spaces are ignored).
# Where the question matches none, the options are tried. Exactly one rule must match.
anatomy:
  right lung: '\bright\b.{0,24}\b(lung|lobe|base|basilar|apex|apical|zone|hemithorax)|\bright.sided\s(lung|pulmonary)'
  left lung: '\bleft\b.{0,24}\b(lung|lobe|base|basilar|apex|apical|zone|hemithorax)|lingula|retrocardiac'
  both lungs: '\blungs\b|bibasilar|\bbases\b|lung\s(volumes|fields)|(both|bilateral)\s(lung|lower|upper)'
  pleura: 'pleura|costophrenic|diaphragm'
  heart: '\bheart\b(?!\sfailure)|\bcardiac\b|cardiomegaly'
  mediastinum or hila: 'mediastin|\b(peri)?hil(ar|um|a)\b|aort|trachea'
pathology:
  pleural effusion: 'effusion|pleural\sfluid'
  pneumothorax: 'pneumothora'
  atelectasis or aeration: 'atelecta|collapse|aeration|volume\sloss|lung\svolume'
  oedema or congestion: 'edema|congestion|heart\sfailure|fluid\soverload|engorge'
  opacity or pneumonia: 'opaci|consolidat|pneumonia|infiltrat|airspace'
  size or contour: 'cardiomegaly|silhouette|contour|enlarge|widen|heart\ssize|size\sof\sthe\sheart'
  mass or nodule: '\bmass(es)?\b|nodul|lesion'
