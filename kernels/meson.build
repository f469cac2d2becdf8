kernel_files = files('kernel.bash', 'kernel.js', 'kernel.py')
