"""The part of the HTML report that is about labelled cases: charts, labels and each case."""
