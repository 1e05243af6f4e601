"""`medvqa-xl translate`: a draft, then a pass for medical terms."""
