sizes: &sizes [1, 2]
again: *sizes
note: _target_
trust_remote_code: false
