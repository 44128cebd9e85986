"""From files to the problem that workers are given."""

DEFAULT_DATASET = "icd10"
