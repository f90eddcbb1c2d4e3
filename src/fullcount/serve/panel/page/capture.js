// On the audio thread: gather the microphone's sound into 16-bit pieces of a tenth of a second.
registerProcessor("capture", class extends AudioWorkletProcessor {
  piece = new Int16Array(Math.round(sampleRate / 10));
  filled = 0;

  process([[samples = []]]) {
    for (const sample of samples) {
      this.piece[this.filled++] = Math.max(-1, Math.min(1, sample)) * 32_767;
      if (this.filled < this.piece.length) continue;
      this.port.postMessage(this.piece.slice());
      this.filled = 0;
    }
    return true;
  }
});
