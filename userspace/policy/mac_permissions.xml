<!-- SPDX-License-Identifier: BSD-3-Clause -->
<policy>
    <!-- The certificate in /etc/keel/keys/PLATFORM.der, if the device has one. -->
    <signer signature="@PLATFORM">
        <seinfo value="platform" />
        <allow-all />
    </signer>

    <default>
        <seinfo value="default" />
        <deny-permission name="android.permission.DELETE_PACKAGES" />
        <deny-permission name="android.permission.INSTALL_PACKAGES" />
        <deny-permission name="android.permission.MASTER_CLEAR" />
        <deny-permission name="android.permission.READ_LOGS" />
        <deny-permission name="android.permission.REBOOT" />
    </default>
</policy>
