<!-- SPDX-License-Identifier: BSD-3-Clause -->
<!-- The permissions that the system defines. Android's own framework manifest can take its place. -->
<manifest xmlns:android="http://schemas.android.com/apk/res/android" package="android">
    <permission android:name="android.permission.ACCESS_NETWORK_STATE" android:protectionLevel="normal" />
    <permission android:name="android.permission.INTERNET" android:protectionLevel="normal" />
    <permission android:name="android.permission.RECEIVE_BOOT_COMPLETED" android:protectionLevel="normal" />
    <permission android:name="android.permission.VIBRATE" android:protectionLevel="normal" />
    <permission android:name="android.permission.WAKE_LOCK" android:protectionLevel="normal" />

    <permission android:name="android.permission.ACCESS_COARSE_LOCATION" android:protectionLevel="dangerous" />
    <permission android:name="android.permission.ACCESS_FINE_LOCATION" android:protectionLevel="dangerous" />
    <permission android:name="android.permission.CAMERA" android:protectionLevel="dangerous" />
    <permission android:name="android.permission.READ_CONTACTS" android:protectionLevel="dangerous" />
    <permission android:name="android.permission.RECORD_AUDIO" android:protectionLevel="dangerous" />
    <permission android:name="android.permission.WRITE_CONTACTS" android:protectionLevel="dangerous" />

    <permission android:name="android.permission.DELETE_PACKAGES" android:protectionLevel="signature" />
    <permission android:name="android.permission.INSTALL_PACKAGES" android:protectionLevel="signature" />
    <permission android:name="android.permission.MASTER_CLEAR" android:protectionLevel="signature" />
    <permission android:name="android.permission.READ_LOGS" android:protectionLevel="signature" />
    <permission android:name="android.permission.REBOOT" android:protectionLevel="signature" />
</manifest>
