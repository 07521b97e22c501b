"""The checks of file-based catalogs and their templates, as `opm validate` makes them."""
