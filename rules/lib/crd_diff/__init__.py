"""What differs between two schemas of a CRD, and the resources that show it."""
