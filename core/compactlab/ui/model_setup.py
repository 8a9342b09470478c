from compactlab.ui.registry import model_labels as model_labels
