from compactlab.ui.shell import set_up

set_up("Tune")
