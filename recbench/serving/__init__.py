"""What users ask of a fitted model, in their own ids: lists, explanations and files."""
