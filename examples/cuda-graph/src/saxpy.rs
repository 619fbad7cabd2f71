//! `y = a * x + y` on the GPU. Nothing here knows about the profiler.
#![allow(unsafe_code, reason = "loading the driver and launching a kernel cannot be checked")]

use std::error::Error;
use std::sync::Arc;

use cudarc::driver::{
    CudaContext, CudaFunction, CudaSlice, CudaStream, LaunchConfig, PushKernelArg, sys,
};
use cudarc::nvrtc::Ptx;

pub type Result<T> = std::result::Result<T, Box<dyn Error>>;

pub const A: f32 = 1e-6;
pub const X: f32 = 1.0;
const LENGTH: u32 = 65_536;
const BLOCK: u32 = 256;

pub fn first_gpu() -> Result<Arc<CudaContext>> {
    // SAFETY: this only loads NVIDIA's driver library. Without one, any other call would panic.
    if !unsafe { sys::is_culib_present() } {
        return Err("this example needs an NVIDIA GPU, but there is no CUDA driver\n  \
                    hint: install NVIDIA's driver; in a container, pass the GPU in"
            .into());
    }
    CudaContext::new(0).map_err(|error| {
        format!("the CUDA driver has no GPU to use: {error}\n  hint: run `nvidia-smi`").into()
    })
}

pub struct Saxpy {
    pub stream: Arc<CudaStream>,
    kernel: CudaFunction,
    x: CudaSlice<f32>,
    y: CudaSlice<f32>,
}

impl Saxpy {
    pub fn new(gpu: &Arc<CudaContext>) -> Result<Self> {
        // SAFETY: one stream orders every use of the buffers. cudarc's own events would add calls
        // to each launch, and a captured stream may not wait for an event from before its capture.
        unsafe { gpu.disable_event_tracking() };
        // The default stream cannot be captured.
        let stream = gpu.new_stream()?;
        let module = gpu.load_module(Ptx::from_src(include_str!("../saxpy.ptx")))?;
        let kernel = module.load_function("_Z5saxpyjfPKfPf")?;
        let x = stream.clone_htod(&vec![X; LENGTH as usize])?;
        let y = stream.alloc_zeros(LENGTH as usize)?;
        Ok(Self { stream, kernel, x, y })
    }

    pub fn launch(&mut self) -> Result<()> {
        let config = LaunchConfig {
            grid_dim: (LENGTH.div_ceil(BLOCK), 1, 1),
            block_dim: (BLOCK, 1, 1),
            shared_mem_bytes: 0,
        };
        let mut launch = self.stream.launch_builder(&self.kernel);
        launch.arg(&LENGTH).arg(&A).arg(&self.x).arg(&mut self.y);
        // SAFETY: the arguments match the kernel's, and both buffers hold `LENGTH` floats.
        unsafe { launch.launch(config) }?;
        Ok(())
    }

    pub fn zero_y(&mut self) -> Result<()> {
        self.stream.memset_zeros(&mut self.y)?;
        Ok(self.stream.synchronize()?)
    }

    pub fn first_y(&self) -> Result<f32> {
        let first = self.stream.clone_dtoh(&self.y.slice(..1))?;
        self.stream.synchronize()?;
        Ok(first[0])
    }
}
