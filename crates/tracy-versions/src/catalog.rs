// Generated from versions.toml by `cargo xtask bump-tracy`. Do not edit.

use crate::{Asset, ClientCrates, Platform, Release, Version, VersionRange};

pub(crate) const PIN: Version = Version::new(0, 15, 0);

pub(crate) static RELEASES: &[Release] = &[
    Release {
        version: Version::new(0, 10, 0),
        protocol: 64,
        commit: "37aff70dfa50cf6307b3fee6074d627dc2929143",
        source_sha256: None,
        assets: &[
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 22, 0), last: Version::new(0, 22, 2) },
            client: VersionRange { first: Version::new(0, 16, 4), last: Version::new(0, 17, 0) },
        }),
    },
    Release {
        version: Version::new(0, 11, 0),
        protocol: 66,
        commit: "075395620a504c0cdcaf9bab3d196db16a043de7",
        source_sha256: Some("b591ef2820c5575ccbf17e2e7a1dc1f6b9a2708f65bfd00f4ebefad2a1ccf830"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.11.0.zip", sha256: "392caf60ee74f04bb6eb979344670d8fd6cc48ffdbcd4525f3de63e268594e72" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 23, 0), last: Version::new(0, 23, 1) },
            client: VersionRange { first: Version::new(0, 17, 1), last: Version::new(0, 17, 1) },
        }),
    },
    Release {
        version: Version::new(0, 11, 1),
        protocol: 69,
        commit: "5d542dc09f3d9378d005092a4ad446bd405f819a",
        source_sha256: Some("2c11ca816f2b756be2730f86b0092920419f3dabc7a7173829ffd897d91888a1"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.11.1.zip", sha256: "e01e73903dd8babb634cb9ae48f3d5b52f3b519cf895548dd06538190554dc8a" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 24, 0), last: Version::new(0, 24, 3) },
            client: VersionRange { first: Version::new(0, 17, 3), last: Version::new(0, 18, 0) },
        }),
    },
    Release {
        version: Version::new(0, 12, 0),
        protocol: 74,
        commit: "87924acdd99f97a58e08ef7cd0c17a7f8543caa1",
        source_sha256: Some("ce2fb5b89aeb6db8401d7efe1bfe8393b7a81ca551273e8c6dd46ed37c02a040"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.12.0.zip", sha256: "ee5074cc33ec93b4955f4fc6d2737d7731e736337763f1f53773b26fa31fdf29" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 25, 0), last: Version::new(0, 25, 0) },
            client: VersionRange { first: Version::new(0, 18, 1), last: Version::new(0, 18, 1) },
        }),
    },
    Release {
        version: Version::new(0, 12, 1),
        protocol: 74,
        commit: "650c98ece70da9e155e7ba1c2b3ee16004aae118",
        source_sha256: Some("03580b01df3c435f74eec165193d6557cdbf3a84d39582ca30969ef5354560aa"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.12.1.zip", sha256: "4c1e568f6d0016a3aba571f6b755a37cbf7139f845f1f07006ae77356c236689" },
        ],
        crates: None,
    },
    Release {
        version: Version::new(0, 12, 2),
        protocol: 74,
        commit: "c556831ddc6fe26d2fce01c14c97205a9dad46d5",
        source_sha256: Some("09617765ba5ff1aa6da128d9ba3c608166c5ef05ac28e2bb77f791269d444952"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.12.2.zip", sha256: "2c08cc57752007824c1b83e274d2a075d6f1ab4e1184c6ffb265c695aae1618f" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 26, 0), last: Version::new(0, 26, 1) },
            client: VersionRange { first: Version::new(0, 18, 2), last: Version::new(0, 18, 2) },
        }),
    },
    Release {
        version: Version::new(0, 13, 0),
        protocol: 76,
        commit: "e6b9ea460993a6f093283055ef3c98025b19f909",
        source_sha256: Some("b0e972dfeebe42470187c1a47b449c8ee9e8656900bcf87b403175ed50796918"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.13.0.zip", sha256: "3872f4644c2d8f973076484314b189795e4b67d56b13778fe8ab9c2fea4024fb" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 27, 0), last: Version::new(0, 27, 0) },
            client: VersionRange { first: Version::new(0, 18, 3), last: Version::new(0, 18, 3) },
        }),
    },
    Release {
        version: Version::new(0, 13, 1),
        protocol: 76,
        commit: "05cceee0df3b8d7c6fa87e9638af311dbabc63cb",
        source_sha256: Some("d4efc50ebcb0bfcfdbba148995aeb75044c0d80f5d91223aebfaa8fa9e563d2b"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.13.1.zip", sha256: "ee6db1a7e71a12deb5973a8dbfdf9f36d3635bec0e0b31b1cc74f28de7dac4c9" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 28, 0), last: Version::new(0, 28, 0) },
            client: VersionRange { first: Version::new(0, 18, 4), last: Version::new(0, 18, 4) },
        }),
    },
    Release {
        version: Version::new(0, 14, 0),
        protocol: 82,
        commit: "099df3de3dc37eca4712c06b8320fb9c53596edd",
        source_sha256: Some("a932cf2a90adbf63f87b449fa4374a52f18a36c4a3858d4d69d3e75d62fa5f6a"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.14.0.zip", sha256: "2b4b013b52a6473ff699c6e018566ad70e3098a14967c384d014c2c24dcf8167" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 29, 0), last: Version::new(0, 29, 0) },
            client: VersionRange { first: Version::new(0, 18, 5), last: Version::new(0, 18, 5) },
        }),
    },
    Release {
        version: Version::new(0, 14, 1),
        protocol: 82,
        commit: "30997d5ca6bb632cc10807a1da8a6d3de0aeeb3c",
        source_sha256: Some("bf4af567e9c7524d07f3caa745fad02fb33bd5694f11910750382d1efbb251c1"),
        assets: &[
            Asset { platform: Platform::Linux, name: "linux-0.14.1.zip", sha256: "4f57574337b206cac86758081ab21c37cf9c83fc12170d2e339e1f4ee94ff590" },
            Asset { platform: Platform::MacOs, name: "macos-0.14.1.zip", sha256: "971e2d8a742a57dc081cb2e36cc6200d565be7555c39a2f6439f9d65e2b416cb" },
            Asset { platform: Platform::Windows, name: "windows-0.14.1.zip", sha256: "f7499d74914aa3ba94a2c1ce72f36477d7b61d9d0f7c9790e05274c258c97fb5" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 30, 0), last: Version::new(0, 30, 1) },
            client: VersionRange { first: Version::new(0, 19, 0), last: Version::new(0, 19, 0) },
        }),
    },
    Release {
        version: Version::new(0, 15, 0),
        protocol: 83,
        commit: "f2a4f2529e7e71844c9e434b877770a21ecf7587",
        source_sha256: Some("3d57da54aa67d7875da1e8fecd0bd5957675cef73c27dd52bffb6ab8d290a5e6"),
        assets: &[
            Asset { platform: Platform::Windows, name: "windows-0.15.0.zip", sha256: "3549555e0ce253932b9e37dc2c2b72af9fe46f65c64391cbf1762a4a510f67c7" },
        ],
        crates: Some(ClientCrates {
            client_sys: VersionRange { first: Version::new(0, 31, 0), last: Version::new(0, 31, 0) },
            client: VersionRange { first: Version::new(0, 19, 1), last: Version::new(0, 19, 1) },
        }),
    },
];

pub(crate) static OLDER: &[(u32, Version)] = &[
    (63, Version::new(0, 9, 0)),
    (63, Version::new(0, 9, 1)),
];
