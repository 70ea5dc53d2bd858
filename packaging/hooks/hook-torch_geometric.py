"""torch-geometric reads its own source, and fills templates with it, when a layer is made."""

from PyInstaller.utils.hooks import collect_data_files

module_collection_mode = "pyz+py"
datas = collect_data_files("torch_geometric", includes=["**/*.jinja"])
