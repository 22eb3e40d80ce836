namespace onnxruntime {

// A saved model names its kernels by hash. When a hash must change, the old one is mapped to the new here.
void UpdateHashForBackwardsCompatibility(HashValue& hash) {
  static const std::unordered_map<HashValue, HashValue> hashes{
  };
  if (auto found = hashes.find(hash); found != hashes.end()) {
    hash = found->second;
  }
}

}  // namespace onnxruntime
