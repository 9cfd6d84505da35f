kernel_files += kernels/engine/self_test.cl
