"""The example data sets; installed as `biclusterpy._data`."""
