# Factor value -> a regular expression on the English question (case and spaces are ignored).
# A question that matches no rule, or several, is labelled in vqa-rad-model-labels.csv.
pr:
  pneumothorax: pneu\w*thorax
  effusion or free fluid: effusion | ascites | costo\w+\sangle | peritoneal\sfluid | fluid\sin\sthe\s(peritoneal|anterior)
  extraluminal air: >-
    pneumo\s?(peritoneum|mediastinum|intestinalis) | free\sair | subcutaneous | perforat | subdiaphragmatic
    | air\s(present\s)?(under|outside|trapped) | air\sin\sthe\s(periton|abdominal)
  fracture: fractur | broken
  mass or focal lesion: >-
    \bmass(es)?\b(?!\s(effect|shift)) | lesion | nodule | cyst(s|ic)?\b | adenopathy | metasta | tumor
  calcification or stone: calcifi | gallstone
  haemorrhage: hemorrhag | bleed | hematoma | \bblood\b
  shift or mass effect: shift | deviat | midline | mass\seffect | compress | pushing | herniation\sof\sthe\sbrain | brainstem\sherniat
  oedema or infarct: edema | infarct | ischemi | swollen | swelling | diffusion | gr[ea]y.*white | fluid\saccumulation
  inflammation or thickening: inflam | stranding | thicken
  lung opacity or aeration: consolidation | opacities | infiltrates | markings | interstitial | aeration | inflat | inspiration
  obstruction or bowel content: obstr | air.fluid | intussusception | hydro(neph|ceph) | stool | feces | bowel\sgas
  vessel or contrast: contrast | patent | aneurysm | dissection | portal | tortuos
  device or surgery: \btube\b | intubated | central\sline | \bleads\b | cholecystectomy | removed
aar:
  shape or margin: contour | border | circumscribed | defined | shape | flat | sharp | symmetric
  composition: homogen | heterogen | uniform | cystic | calcified
  density or signal: enhanc
