//! The languages that are highlighted, and their words.

use std::sync::LazyLock;

use rustc_hash::FxHashMap;

use super::token::Token;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Rust,
    /// Also C++, Objective-C and CUDA.
    C,
    /// GLSL, HLSL, Metal and OpenCL.
    Shader,
    Wgsl,
    Lua,
    Python,
    Unknown,
}

pub type Words = FxHashMap<&'static str, Token>;

const RUST_KEYWORDS: &str = "as async await break const continue crate dyn else enum extern false \
    fn for if impl in let loop match mod move mut pub ref return self static struct super trait \
    true type unsafe use where while";
const RUST_TYPES: &str =
    "bool char f32 f64 i8 i16 i32 i64 i128 isize str u8 u16 u32 u64 u128 usize";
const C_KEYWORDS: &str = "alignas alignof asm auto break case catch class co_await co_return \
    co_yield concept const const_cast consteval constexpr constinit continue decltype default \
    delete do dynamic_cast else enum explicit export extern false final for friend goto if inline \
    mutable namespace new noexcept nullptr operator override private protected public register \
    reinterpret_cast requires restrict return sizeof static static_assert static_cast struct \
    switch template this thread_local throw true try typedef typeid typename union using virtual \
    volatile while __attribute__ __constant__ __device__ __forceinline__ __global__ __host__ \
    __restrict__ __shared__";
const C_TYPES: &str = "bool char dim3 double float float2 float3 float4 half int int2 int3 int4 \
    long short signed unsigned void";
const SHADER_KEYWORDS: &str = "break buffer case cbuffer const continue default discard do else \
    false flat for groupshared highp if in inout kernel layout lowp mediump out precision \
    readonly register return shared static struct switch true uniform while writeonly";
const SHADER_TYPES: &str = "bool double float float2 float3 float3x3 float4 float4x4 half image2D \
    int int2 int3 int4 ivec2 ivec3 ivec4 mat2 mat3 mat4 sampler2D sampler3D samplerCube uint \
    uint2 uint3 uint4 uvec2 uvec3 uvec4 vec2 vec3 vec4 void";
const WGSL_KEYWORDS: &str = "alias break case const continue continuing default discard else \
    enable false fn for if let loop override return struct switch true var while";
const WGSL_TYPES: &str = "array atomic bool f16 f32 i32 mat2x2 mat3x3 mat4x4 ptr sampler \
    texture_2d u32 vec2 vec2f vec2i vec2u vec3 vec3f vec3i vec3u vec4 vec4f vec4i vec4u";
const LUA_KEYWORDS: &str = "and break do else elseif end false for function goto if in local nil \
    not or repeat return then true until while";
const PYTHON_KEYWORDS: &str = "False None True and as assert async await break class continue def \
    del elif else except finally for from global if import in is lambda nonlocal not or pass \
    raise return try while with yield";
const PYTHON_TYPES: &str = "bool bytes dict float int list set str tuple";

impl Language {
    pub fn of(path: &str) -> Self {
        let extension = path.rsplit_once('.').map_or("", |(_, extension)| extension);
        match &*extension.to_ascii_lowercase() {
            "rs" => Self::Rust,
            "c" | "cc" | "cpp" | "cxx" | "c++" | "cppm" | "ixx" | "h" | "hh" | "hpp" | "hxx"
            | "h++" | "inl" | "ipp" | "tcc" | "tpp" | "inc" | "cu" | "cuh" | "hip" | "m" | "mm" => {
                Self::C
            }
            "glsl" | "vert" | "frag" | "comp" | "geom" | "tesc" | "tese" | "hlsl" | "hlsli"
            | "fx" | "slang" | "metal" | "cl" => Self::Shader,
            "wgsl" => Self::Wgsl,
            "lua" | "luau" => Self::Lua,
            "py" | "pyi" | "pyw" => Self::Python,
            _ => Self::Unknown,
        }
    }

    pub fn has_preprocessor(self) -> bool {
        matches!(self, Self::C | Self::Shader)
    }

    pub fn words(self) -> &'static Words {
        // In the order of the variants.
        static WORDS: LazyLock<[Words; 7]> = LazyLock::new(|| {
            let lists = [
                (RUST_KEYWORDS, RUST_TYPES),
                (C_KEYWORDS, C_TYPES),
                (SHADER_KEYWORDS, SHADER_TYPES),
                (WGSL_KEYWORDS, WGSL_TYPES),
                (LUA_KEYWORDS, ""),
                (PYTHON_KEYWORDS, PYTHON_TYPES),
                ("", ""),
            ];
            lists.map(|(keywords, types)| {
                let keywords = keywords.split_whitespace().map(|word| (word, Token::Keyword));
                keywords.chain(types.split_whitespace().map(|word| (word, Token::Type))).collect()
            })
        });
        &WORDS[self as usize]
    }
}
