"""`python -m biclusterpy`, for installations whose scripts are not on the path."""

from biclusterpy.cli import main

if __name__ == "__main__":
    main()
