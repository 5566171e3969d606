"""The claims of Moya (2013), and the rules that judge them from stored results."""
