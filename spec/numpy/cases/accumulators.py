"""spec/stats/ tests these against plain loops."""

from harness import no_counterpart

no_counterpart("Moments", "QuantileSketch", "HistogramObserver")
no_counterpart("AccumulateHistogram", "Histogram", "histogram_distances", "EventWriter")
no_counterpart("quantize", "dequantize", "quantization_error")
