// bindgen --with-derive-default $(pkg-config --variable=includedir hipc)/hipc.h -o hipc.rs
// rustc --edition 2021 sort.rs $(pkg-config --libs hipc)
#[allow(dead_code, non_camel_case_types, non_upper_case_globals, non_snake_case)]
mod hipc;

use hipc::*;
use std::ffi::CStr;
use std::mem::{size_of, size_of_val};
use std::ptr::{null, null_mut};

fn check(status: hipc_status_t) -> Result<(), String> {
    if status == HIPC_OK {
        return Ok(());
    }
    let mut message = [0; 512];
    unsafe {
        hipc_last_error(message.as_mut_ptr(), message.len() as _);
        Err(CStr::from_ptr(message.as_ptr()).to_string_lossy().into_owned())
    }
}

fn main() -> Result<(), String> {
    let mut keys = [3.0f32, -1.0, 2.0, 0.5];
    let (count, bytes) = (keys.len() as i64, size_of_val(&keys) as _);
    let params = hipc_radix_sort_params_t {
        size: size_of::<hipc_radix_sort_params_t>() as _,
        max_items: count,
        key_type: HIPC_F32,
        flags: HIPC_SORT_DESCENDING,
        ..Default::default()
    };
    let (mut context, mut plan, mut on_device) = (null_mut(), null_mut(), null_mut());
    unsafe {
        check(hipc_context_create(&mut context, null()))?;
        check(hipc_radix_sort_plan_create(&mut plan, context, &params))?;
        check(hipc_malloc(context, &mut on_device, bytes))?;
        check(hipc_copy(context, on_device, keys.as_ptr().cast(), bytes))?;
        check(hipc_radix_sort(
            plan,
            on_device,
            on_device,
            null(),
            null_mut(),
            count,
            null(),
        ))?;
        check(hipc_copy(context, keys.as_mut_ptr().cast(), on_device, bytes))?;
        hipc_plan_destroy(plan);
        hipc_context_destroy(context);
    }
    println!("{keys:?}");
    Ok(())
}
