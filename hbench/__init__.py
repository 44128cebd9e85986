"""Compare hierarchical text classifiers on accuracy, time and memory."""

import lazy_loader

# The names are listed in __init__.pyi and imported on first use: a worker must not pay for
# SQLAlchemy, nor `hbench --help` for NumPy.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
