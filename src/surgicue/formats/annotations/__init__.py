"""Files of boxes and masks: one module a format. All give sheets, one for each annotated picture."""
