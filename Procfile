web: KERNELGATE_HOST=${KERNELGATE_HOST:-0.0.0.0} exec kernelgate serve --no-worker --distributed
worker: exec kernelgate worker --distributed
release: kernelgate admin migrate --distributed
